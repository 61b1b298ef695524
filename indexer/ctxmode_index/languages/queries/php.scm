(function_definition name: (_) @name) @function
(method_declaration name: (_) @name) @method

(class_declaration name: (_) @name) @class
(interface_declaration name: (_) @name) @interface
(trait_declaration name: (_) @name) @trait
(enum_declaration name: (_) @name) @enum
(namespace_definition name: (_) @name body: (_)) @module

(const_declaration (const_element . (name) @name)) @variable
(property_declaration (property_element name: (variable_name (name) @name))) @field
(enum_case name: (_) @name) @field
(program
  (expression_statement (assignment_expression left: (variable_name (name) @name)) @variable))

(comment) @comment
(attribute_list) @decorator
[
  (namespace_definition !body)
  (namespace_use_declaration)
  (require_expression)
  (require_once_expression)
  (include_expression)
  (include_once_expression)
] @import
