"""What people see in a terminal, a log, a spreadsheet or Markdown."""
