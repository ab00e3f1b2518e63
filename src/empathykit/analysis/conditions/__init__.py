"""A second factor beside the source, such as the label that is shown with a reply."""
