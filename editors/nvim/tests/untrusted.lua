-- A repository that would like to run a program, and whose names look like markup.
local ctxmode = require("ctxmode")
local user = require("user")
local equal, has, lacks = user.equal, user.has, user.lacks

local M = {}

local MARK = vim.fs.abspath("../ran")

local function write(path, ...)
  vim.fn.mkdir(vim.fs.dirname(path), "p")
  vim.fn.writefile({ ... }, path)
  vim.fn.setfperm(path, "rwxr-xr-x")
end

local function plant(path)
  write(path, "#!/bin/sh", ("echo \"$0\" >> '%s'"):format(MARK))
end

local function nothing_ran()
  equal(vim.uv.fs_stat(MARK) and vim.fn.readfile(MARK), nil)
end

function M.its_programs_and_modules_are_not_run()
  for _, path in ipairs({ "ctxmode", "git", ".venv/bin/ctxmode", ".venv/bin/git" }) do
    plant(path)
  end
  for _, path in ipairs({ "sitecustomize.py", "click.py", "ctxmode.py" }) do
    write(path, ("open(%q, 'a').write(__file__)"):format(MARK))
  end
  vim.env.PATH = ".::.venv/bin:" .. vim.env.PATH
  vim.env.PYTHONPATH = "."
  vim.g.loaded_python3_provider = 0 -- or Neovim itself starts Python here
  user.begin("shop/cart.py", 31)
  has(user.assemble().text, "def total")
  vim.cmd("checkhealth ctxmode")
  lacks(user.screen(), "ERROR")
  nothing_ran()
end

function M.a_relative_program_is_refused()
  plant(".venv/bin/ctxmode")
  ctxmode.setup({ cmd = { ".venv/bin/ctxmode", "serve" } })
  user.edit("shop/cart.py")
  user.was_told("full path")
  nothing_ran()
end

function M.completing_a_folder_runs_no_shell()
  plant("run")
  local names = { "a`sh<run`", "b$(sh<run)", "c $HOME", "d[x]" }
  for _, name in ipairs(names) do
    write(name .. "/inner/x.py", "x = 1")
  end
  user.begin("shop/cart.py")
  for _, name in ipairs(names) do
    local line = "Ctxmode folder "
    local outer = vim.iter(vim.fn.getcompletion(line .. name:sub(1, 1), "cmdline")):next()
    local inner = vim.fn.getcompletion(line .. outer, "cmdline")
    nothing_ran()
    equal(inner, { outer .. "inner/" })
    vim.cmd(line .. inner[1])
    user.was_told(name .. "/inner/: nothing else is read")
  end
end

function M.its_names_and_text_stay_text()
  local name = "a\n\27[2J %{1+1}|vim: set foldcolumn=7 : `x`.py"
  write(name, "def odd_one():", "    pass", "# vim: set foldcolumn=7 :")
  write(".ctxmode.toml", 'rules = ["a\\u0000\\nb"]', '[scopes."x\\n\\u001b%f"]', 'paths = ["*.py"]')
  vim.o.modeline, vim.o.conceallevel = true, 2
  user.begin("shop/cart.py")
  user.will_pick("%f")
  vim.cmd("Ctxmode scope")
  has(ctxmode.statusline(), "ctx x ％f")
  equal(user.messages, { "ctxmode: x %f: a scope of .ctxmode.toml." })
  equal(vim.fn.getcompletion("Ctxmode scope ", "cmdline"), {})

  for _, view in ipairs({ "items", "preview", "quickfix", "quickfix" }) do
    vim.cmd(("Ctxmode %s odd_one"):format(view))
    vim.cmd("doautocmd User CtxmodeTest") -- which reads modelines
    has(user.screen(), "foldcolumn=7 : `x`.py")
    lacks(user.screen(), "\27")
    equal({ view, vim.wo.foldcolumn }, { view, "0" })
    equal({ view, view == "quickfix" or vim.wo.conceallevel == 0 }, { view, true })
    vim.cmd.close()
  end
  vim.cmd("Ctxmode copy odd_one")
  has(vim.fn.getreg('"'), "def odd_one")
  vim.o.modeline = false -- the file's own is the user's affair
  vim.cmd("cc " .. vim.fn.indexof(vim.fn.getqflist(), "v:val.text =~ 'odd_one'") + 1)
  equal(vim.fn.expand("%:t"), name)
end

return M
