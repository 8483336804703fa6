"""All of headcoref that needs neither torch nor transformers."""
