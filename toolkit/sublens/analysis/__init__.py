"""One module per question. Each function takes a `Scope` and returns frames; none draws."""
