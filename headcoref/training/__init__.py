"""Recipes, the training loop, losses and teachers."""
