"""The chatbots under audit: a model under a prompt, a Python function, or a plain HTTP endpoint."""
