-- Messages to the user.
local M = {}

---@param message string
function M.info(message)
  vim.cmd.redraw() -- or, after a prompt, it would ask for Enter
  vim.notify("ctxmode: " .. M.one_line(message))
end

---@param message string
function M.problem(message)
  vim.notify("ctxmode: " .. M.one_line(message), vim.log.levels.WARN)
end

---For a repository's names and text, which must not begin a line of their own or steer a terminal.
---@param text string
---@return string
function M.one_line(text)
  return (text:gsub("[%z\1-\31\127]+", " "))
end

return M
