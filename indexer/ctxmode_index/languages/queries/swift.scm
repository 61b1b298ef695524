(function_declaration "func" . _ @name) @function
(protocol_function_declaration "func" . _ @name) @method
(init_declaration "init" @name) @method
(deinit_declaration "deinit" @name) @method
(subscript_declaration "subscript" @name (computed_property) @body) @method

(class_declaration declaration_kind: "struct" name: (_) @name) @struct
(class_declaration declaration_kind: "enum" name: (_) @name) @enum
(class_declaration declaration_kind: "extension" name: (_) @name) @impl
(class_declaration name: (_) @name) @class
(protocol_declaration name: (_) @name) @interface
(typealias_declaration "typealias" . (_) @name) @type
(associatedtype_declaration "associatedtype" . (_) @name) @type

(source_file (property_declaration name: (pattern (simple_identifier) @name)) @variable)
(class_body (property_declaration name: (pattern (simple_identifier) @name)) @field)
(enum_class_body (property_declaration name: (pattern (simple_identifier) @name)) @field)
(protocol_property_declaration name: (pattern (simple_identifier) @name)) @field
(enum_entry name: (simple_identifier) @name) @field

[(comment) (multiline_comment)] @comment
(attribute) @decorator
(import_declaration) @import
