(module body: (_ (method name: (_) @name) @method))
(method name: (_) @name) @function
(singleton_method name: (_) @name) @method
(class name: (_) @name) @class
(module name: (_) @name) @module

(assignment left: (constant) @name) @variable
(program (assignment left: [(identifier) (global_variable)] @name) @variable)
(class body: (_ (assignment left: (class_variable) @name) @field))
(call
  method: (identifier) @_call
  arguments: (argument_list (simple_symbol) @name)
  (#any-of? @_call "attr_reader" "attr_writer" "attr_accessor")) @field

; Tests.
(call
  method: (identifier) @_call
  arguments: (argument_list . [(string) (constant) (scope_resolution)] @title)
  block: (_) @body
  (#any-of? @_call "describe" "context")) @module
(call
  method: (identifier) @_call
  arguments: (argument_list . (string) @title)
  block: (_) @body
  (#any-of? @_call "it" "test")) @function

(comment) @comment
(call
  !receiver
  method: (identifier) @_call
  (#any-of? @_call "require" "require_relative")) @import
