"""Another package's protocol and benchmark, found through the entry points beside this file."""

from glyphgate import Benchmark, Metric, Protocol, Sample, Scored


class Shouting(Protocol):
    name = "shouting"
    metrics = (
        Metric(name="capitals"),
        Metric(name="quiet", direction="lower", inputs=("capitals",), derive=lambda c: 1 - c),
    )

    class Options(Protocol.Options):
        shortest: int = 1

    def score(self, sample, seen):
        wanted = [word.upper() for word in sample.text.split() if word[self.options.shortest - 1 :]]
        return Scored(
            {"capitals": (sum(word in seen.text.split() for word in wanted), len(wanted))}
        )


def load(part, dataset):
    return [Sample(id=f"s{n}", text="north harbour", subset="ab"[n % 2]) for n in range(12)]


STREETS = Benchmark(name="streets", load=load, protocol="shouting")
