"""The validation report: events, then facts, then one document drawn as PDF or Markdown."""
