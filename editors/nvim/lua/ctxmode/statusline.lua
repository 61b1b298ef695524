-- The mode, the tokens against the budget, and indexing, in a few cells.
local choice = require("ctxmode.choice")
local config = require("ctxmode.config")
local prefetch = require("ctxmode.prefetch")
local report = require("ctxmode.report")
local server = require("ctxmode.server")
local workspace = require("ctxmode.workspace")

local M = {}

---@param count integer
local function short(count)
  return count < 1000 and tostring(count)
    or (("%.1fk"):format(math.floor(count / 100) / 10):gsub("%.0k", "k"))
end

---@return string
function M.text()
  local root = workspace.of_buffer(vim.api.nvim_get_current_buf())
  local running = root and server.by_root[root]
  if not running then
    return ""
  end
  local latest = prefetch.latest[root] or {}
  local words = { "ctx", choice.get(root).label }
  if running.failure or latest.err then
    table.insert(words, running.failure and "stopped" or "error")
  elseif latest.tokens then
    table.insert(words, short(latest.tokens) .. "/" .. short(config.options.budget))
  end
  if running.indexing then
    table.insert(words, vim.trim("indexing " .. running.indexing))
  end
  -- Some statuslines evaluate what they are given, and a folder can be called "%{…}".
  return (report.one_line(table.concat(words, " ")):gsub("%%", "％"))
end

return M
