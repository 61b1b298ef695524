-- nvim --clean --headless -l run.lua FILE SCENARIO, in a repository made of fixtures/shop.
local here = vim.fs.dirname(vim.fs.abspath(arg[0]))
vim.opt.runtimepath:prepend(vim.fs.dirname(here))
package.path = here .. "/?.lua;" .. package.path
vim.g.loaded_clipboard_provider = 0 -- the tester's clipboard is their own

require(arg[1])[arg[2]]()
require("user").equal(vim.v.errmsg, "")
