(function_definition name: (_) @name) @function

(program
  [
    (variable_assignment name: (variable_name) @name) @variable
    (declaration_command (variable_assignment name: (variable_name) @name) @variable)
  ])

(comment) @comment
(command name: (command_name) @_command (#any-of? @_command "source" ".")) @import
