"""The convolutional network that both engines build on: its layers, their gradients and an optimiser."""
