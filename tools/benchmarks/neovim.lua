-- Does in Neovim what each line of JSON on standard input says, and answers with another.
local repository = vim.fn.fnamemodify(arg[0], ":p:h:h:h")
vim.opt.runtimepath:prepend(repository .. "/editors/nvim")
vim.g.loaded_clipboard_provider = 0

local ctxmode = require("ctxmode")
local server = require("ctxmode.server")
ctxmode.setup({ cmd = { arg[1], "serve" } })

local PATIENCE_MILLISECONDS = 600000

local function settle(root)
  vim.cmd("silent %bwipeout!")
  local err = server.request_sync(root, "context/status", { wait = true }, PATIENCE_MILLISECONDS)
  return err and { error = err.message } or { result = true }
end

local function edit(path)
  vim.cmd.edit({ path, magic = { file = false }, mods = { silent = true } })
end

local function ask(order)
  for _, path in ipairs(order.tabs) do
    if vim.fn.bufloaded(path) == 0 then
      edit(path)
    end
  end
  if order.path then
    if vim.fn.expand("%:.") ~= order.path then
      edit(order.path)
    end
    vim.api.nvim_buf_set_text(0, order.line, 0, order.line, 0, { "x" })
    vim.api.nvim_win_set_cursor(0, { order.line + 1, 1 })
  end
  local err, answer = server.wait_for(function(callback)
    ctxmode.assemble(order.params, callback)
  end, PATIENCE_MILLISECONDS)
  return err and { error = err.message } or { result = answer.text }
end

for line in io.lines() do
  local order = vim.json.decode(line)
  io.write(vim.json.encode(order.settle and settle(order.settle) or ask(order)), "\n")
  io.flush()
end
