"""The resolver inside other libraries' data pipelines. Each needs its extra."""
