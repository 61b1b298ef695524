; What JavaScript and TypeScript have in common.

(function_declaration name: (_) @name) @function
(generator_function_declaration name: (_) @name) @function
(class_declaration name: (_) @name) @class
(method_definition name: (_) @name) @method
(export_statement
  value: [(function_expression name: (_) @name) @function (class name: (_) @name) @class])
(export_statement
  "default" @name
  value: [(function_expression !name body: (_) @body) (arrow_function body: (_) @body)]) @function
(export_statement "default" @name value: (class !name body: (_) @body)) @class

; Functions and classes bound to names.
(variable_declarator
  name: (identifier) @name
  value: [
    (arrow_function body: (_) @body)
    (function_expression body: (_) @body)
    (generator_function body: (_) @body)
  ]) @function
(variable_declarator name: (identifier) @name value: (class body: (_) @body)) @class
(variable_declarator
  name: (identifier) @name
  value: (call_expression
    function: [(identifier) @_wrapper (member_expression property: (_) @_wrapper)]
    arguments: (arguments
      . [(arrow_function body: (_) @body) (function_expression body: (_) @body)]))
  (#any-of? @_wrapper "memo" "forwardRef" "useCallback")) @function
(pair
  key: (property_identifier) @name
  value: [(arrow_function body: (_) @body) (function_expression body: (_) @body)]) @method
(assignment_expression
  left: (member_expression
    object: (member_expression object: (identifier) @owner property: (_) @_prototype)
    property: (_) @name)
  right: [(arrow_function body: (_) @body) (function_expression body: (_) @body)]
  (#eq? @_prototype "prototype")) @method
(program
  (expression_statement
    (assignment_expression
      left: (member_expression property: (_) @name)
      right: [(arrow_function body: (_) @body) (function_expression body: (_) @body)]) @function))

; Tests.
(call_expression
  function: [(identifier) @_call (member_expression object: (identifier) @_call)]
  arguments: (arguments
    . [(string) (template_string)] @title
    [(arrow_function body: (_) @body) (function_expression body: (_) @body)])
  (#any-of? @_call "describe" "suite")) @module
(call_expression
  function: [(identifier) @_call (member_expression object: (identifier) @_call)]
  arguments: (arguments
    . [(string) (template_string)] @title
    [(arrow_function body: (_) @body) (function_expression body: (_) @body)])
  (#any-of? @_call "it" "test")) @function

(program
  [
    (lexical_declaration (variable_declarator name: (identifier) @name) @variable)
    (variable_declaration (variable_declarator name: (identifier) @name) @variable)
  ])
(export_statement
  declaration: (_
    (variable_declarator
      name: [
        (identifier) @name
        (object_pattern (shorthand_property_identifier_pattern) @name)
      ]) @variable))

(comment) @comment
(decorator) @decorator
(import_statement) @import
(export_statement source: (_)) @import
(program
  (_
    (variable_declarator value: (call_expression function: (identifier) @_call))
    (#eq? @_call "require")) @import)
