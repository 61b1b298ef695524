; Where a Vue or Svelte component declares its props, if not under a plain name.

(export_statement
  value: [
    (object (pair key: (property_identifier) @name) @variable)
    (call_expression (arguments . (object (pair key: (property_identifier) @name) @variable)))
  ]
  (#eq? @name "props"))
(program
  (expression_statement
    [
      (call_expression function: (identifier) @name)
      (call_expression (arguments . (call_expression function: (identifier) @name)))
    ]) @variable
  (#eq? @name "defineProps"))
(program
  (lexical_declaration
    (variable_declarator
      name: (object_pattern)
      value: (call_expression function: (identifier) @name)) @variable)
  (#any-of? @name "defineProps" "$props"))
