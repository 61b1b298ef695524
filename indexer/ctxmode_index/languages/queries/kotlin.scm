(function_declaration name: (_) @name (function_body) @body) @function
(function_declaration name: (_) @name) @function
(secondary_constructor "constructor" @name (block) @body) @method
(secondary_constructor "constructor" @name) @method

(class_declaration "interface" name: (_) @name (class_body)? @body) @interface
(class_declaration name: (_) @name (enum_class_body) @body) @enum
(class_declaration name: (_) @name (class_body) @body) @class
(class_declaration name: (_) @name) @class
(object_declaration name: (_) @name (class_body)? @body) @class
(type_alias type: (_) @name) @type

(source_file (property_declaration (variable_declaration . (identifier) @name)) @variable)
(class_body (property_declaration (variable_declaration . (identifier) @name)) @field)
(enum_class_body (property_declaration (variable_declaration . (identifier) @name)) @field)
(class_parameter ["val" "var"] . (identifier) @name) @field
(enum_entry (identifier) @name) @field

[(line_comment) (block_comment)] @comment
(annotation) @decorator
[(package_header) (import)] @import
