-- Messages to the user.
local M = {}

---@param message string
function M.info(message)
  vim.cmd.redraw() -- or, after a prompt, it would ask for Enter
  vim.notify("ctxmode: " .. message)
end

---@param message string
function M.problem(message)
  vim.notify("ctxmode: " .. message, vim.log.levels.WARN)
end

return M
