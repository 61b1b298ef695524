-- The public interface. See `:help ctxmode`.
local M = {}

---@param options? ctxmode.Options
function M.setup(options)
  if vim.fn.has("nvim-0.11") == 0 then
    return require("ctxmode.report").problem("Neovim 0.11 or later is needed.")
  end
  require("ctxmode.config").set(options or {})
  require("ctxmode.events").listen()
  vim.api.nvim_create_user_command("Ctxmode", function(command)
    require("ctxmode.commands").run(command)
  end, {
    desc = "See and choose what an assistant is shown",
    nargs = "*",
    range = true,
    complete = function(...)
      return require("ctxmode.commands").complete(...)
    end,
  })
end

---Sends `context/assemble`, with the mode, cursor, selection, tabs and diagnostics filled in.
---@param params? ctxmode.Params
---@param callback fun(err: ctxmode.Error?, result: ctxmode.Answer?)
function M.assemble(params, callback)
  vim.validate("params", params, "table", true)
  vim.validate("callback", callback, "callable")
  require("ctxmode.request").assemble(params or {}, callback)
end

---The prefetched answer for the cursor's line, or nil if it has not come yet. It never waits.
---@param params? ctxmode.Params From the first call on, these are prefetched too.
---@return ctxmode.Answer?
function M.cached(params)
  vim.validate("params", params, "table", true)
  return require("ctxmode.prefetch").cached(params or {})
end

---Such as "ctx auto 1.2k/4k". It is empty for a buffer that is in no workspace.
---@return string
function M.statusline()
  return require("ctxmode.statusline").text()
end

return M
