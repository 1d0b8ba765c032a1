"""The default model's accuracy and confidence, and the rows that its profile is fitted on."""
