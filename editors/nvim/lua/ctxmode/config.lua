-- The options of `setup()`.
local M = {}

---@class ctxmode.Options
---@field cmd? string[] How to start the server.
---@field budget? integer Tokens for one answer.
---@field tokenizer? "o200k_base"|"cl100k_base"
---@field session? string|false The conversation that holds pinned rules.
---@field root? fun(folder: string): string? The workspace of a folder's files, if any.

local DEFAULTS = { cmd = { "ctxmode", "serve" }, budget = 4000, session = "editor" }
local TYPES = {
  cmd = "table",
  budget = "number",
  tokenizer = "string",
  session = { "string", "boolean" },
  root = "function",
}

---@type ctxmode.Options
M.options = DEFAULTS

---@param options ctxmode.Options
function M.set(options)
  for name, value in pairs(options) do
    if not TYPES[name] then
      local known = table.concat(vim.fn.sort(vim.tbl_keys(TYPES)), ", ")
      error(("ctxmode: the option `%s` is unknown. Give one of: %s."):format(name, known), 0)
    end
    vim.validate(name, value, TYPES[name])
  end
  M.options = vim.tbl_extend("force", DEFAULTS, options)
end

return M
