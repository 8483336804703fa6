"""The paper's equations, their losses and their export."""
