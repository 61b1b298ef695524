(function_definition name: (_) @name) @function
(function_declaration name: (_) @name) @function

(class_definition name: (_) @name) @class
(object_definition name: (_) @name) @class
(trait_definition name: (_) @name) @trait
(enum_definition name: (_) @name) @enum
(given_definition name: (_) @name) @impl
(type_definition name: (_) @name) @type
(package_object name: (_) @name) @module
(package_clause name: (_) @name body: (_)) @module

(compilation_unit
  [
    (val_definition pattern: (identifier) @name)
    (var_definition pattern: (identifier) @name)
  ] @variable)
(template_body
  [
    (val_definition pattern: (identifier) @name)
    (var_definition pattern: (identifier) @name)
    (val_declaration name: (_) @name)
    (var_declaration name: (_) @name)
  ] @variable)
(class_definition "case" (class_parameters (class_parameter name: (_) @name) @field))
(class_parameter ["val" "var"] name: (_) @name) @field
(simple_enum_case name: (_) @name) @field
(full_enum_case name: (_) @name) @field

[(comment) (block_comment)] @comment
(annotation) @decorator
[(package_clause !body) (import_declaration)] @import
