# One library per folder. docs/architecture.md says which may use which.
add_subdirectory(model)
add_subdirectory(jit)
add_subdirectory(io)
add_subdirectory(cli)
