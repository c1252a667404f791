"""From benchmarks and manifests to samples."""
