"""Checks Tarn's pooling against PyTorch's."""
