"""The `import` stage: each export becomes a sheet, whose columns are then recognised."""
