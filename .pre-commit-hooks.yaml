- id: spawnsafe
  name: spawnsafe
  description: Report code that works under fork and breaks under spawn or forkserver.
  entry: spawnsafe check --force-exclude --with-importers
  language: python
  types_or: [python, jupyter]
  # One process sees all the files, so that a cause which several scripts reach is shown once.
  require_serial: true
  minimum_pre_commit_version: "2.9.2"

- id: spawnsafe-fix
  name: spawnsafe fix
  description: Rewrite code that breaks under spawn or forkserver, where the repair is safe.
  entry: spawnsafe fix --force-exclude
  language: python
  types: [python]
  require_serial: true
