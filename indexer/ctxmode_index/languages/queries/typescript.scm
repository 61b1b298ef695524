(function_signature name: (_) @name) @function
(abstract_class_declaration name: (_) @name) @class
(interface_declaration name: (_) @name) @interface
(enum_declaration name: (_) @name) @enum
(type_alias_declaration name: (_) @name value: (object_type) @body) @type
(type_alias_declaration name: (_) @name) @type
(internal_module name: (_) @name) @module
(module name: [(identifier) @name (nested_identifier) @name (string) @title]) @module

(class_body
  [(method_signature name: (_) @name) (abstract_method_signature name: (_) @name)] @method)
(public_field_definition
  name: (_) @name
  value: [(arrow_function body: (_) @body) (function_expression body: (_) @body)]) @method
(public_field_definition name: (_) @name) @field
(interface_body
  [(method_signature name: (_) @name) @method (property_signature name: (_) @name) @field])
(type_alias_declaration
  value: (object_type
    [(method_signature name: (_) @name) @method (property_signature name: (_) @name) @field]))
(enum_body [(property_identifier) @name @field (enum_assignment name: (_) @name) @field])

(ambient_declaration (_ (variable_declarator name: (identifier) @name) @variable))
(internal_module
  body: (_ (lexical_declaration (variable_declarator name: (identifier) @name) @variable)))
