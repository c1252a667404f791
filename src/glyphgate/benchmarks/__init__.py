"""Turn benchmarks and manifests into samples."""
