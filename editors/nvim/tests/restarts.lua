-- Steps that tests/editors/test_nvim.py runs one after another, each in a new Neovim.
local user = require("user")

local M = {}

function M.choose_a_scope()
  user.begin("shop/cart.py")
  vim.cmd("Ctxmode scope backend")
end

function M.find_it_chosen()
  user.begin("shop/cart.py")
  user.has(require("ctxmode").statusline(), "backend")
  user.lacks(user.assemble({ query = "delete_user" }).text, "def delete_user")
end

function M.find_it_damaged()
  user.begin("shop/cart.py")
  user.equal(user.assemble({ query = "delete_user" }).text, "")
  user.was_told("damaged")
end

return M
