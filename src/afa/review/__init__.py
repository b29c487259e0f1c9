"""`afa review`: a local page for checking and correcting marks and tracks.

| Module | Holds |
|---|---|
| `project` | what the page needs of a folder or a manifest; `coded` and `studied` have the three kinds |
| `tracked` | a tracker's results, in the form in which the page fetches them |
| `layers` | a coding's tables in that form |
| `saving` | a recording's saved marks, their earlier versions and the automatic ones |
| `retracking` | tracking again, in another process |
| `session` | one marker's work on one project: all that the page can ask for |
| `access`, `server` | who may ask, and at which addresses |
| `page/` | the page itself |
"""
