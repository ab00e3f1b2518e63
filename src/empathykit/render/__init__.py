"""Documents as HTML, Markdown, LaTeX, CSV and figures. Each format keeps all text as text."""
