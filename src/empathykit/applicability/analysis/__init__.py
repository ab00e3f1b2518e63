"""How far annotators agree, and whether the LLM-human gap depends on the label."""
