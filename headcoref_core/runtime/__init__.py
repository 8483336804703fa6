"""The resolver, the ensemble, and ONNX Runtime."""
