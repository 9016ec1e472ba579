std = "luajit"
max_line_length = 120
exclude_files = { "build*/**" }

-- A callback names every argument that it is given, whether or not it needs it.
unused_args = false

-- Definitions for editors are never run.
files["server/script/definitions"] = { ignore = { "241" } }
