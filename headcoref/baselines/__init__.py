"""The systems that the pointer model is compared with."""
