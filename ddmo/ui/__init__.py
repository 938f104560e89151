"""The app: charts, widgets and the sections of each page."""
