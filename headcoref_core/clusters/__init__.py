"""From the network's scores to named entities."""
