-- What the scenarios do as a user would, and how they check what follows.
local ctxmode = require("ctxmode")

local M = {}

---@type string[]
M.messages = {}

---@diagnostic disable-next-line: duplicate-set-field
vim.notify = function(message)
  table.insert(M.messages, message)
end

function M.equal(actual, expected)
  assert(
    vim.deep_equal(actual, expected),
    vim.inspect(actual) .. " is not " .. vim.inspect(expected)
  )
end

function M.has(text, part)
  assert(text:find(part, 1, true), ("%q is not in:\n%s"):format(part, text))
end

function M.lacks(text, part)
  assert(not text:find(part, 1, true), ("%q is in:\n%s"):format(part, text))
end

function M.was_told(part)
  M.eventually(function()
    return table.concat(M.messages, "\n"):find(part, 1, true)
  end)
  M.messages = {}
end

function M.eventually(probe)
  local found
  vim.wait(30000, function()
    found = probe()
    return found and true or false
  end, 10)
  return assert(found, "It never came. The messages: " .. vim.inspect(M.messages))
end

function M.press(keys)
  vim.api.nvim_feedkeys(vim.keycode(keys), "tx", false)
end

---Types, and calls `check` while still in insert mode.
function M.while_typing(keys, check)
  local outcome = { false, "Insert mode was never reached." }
  vim.keymap.set("i", "<F2>", function()
    outcome = { xpcall(check, debug.traceback) }
  end)
  M.press(keys .. "<F2><Esc>")
  assert(outcome[1], outcome[2])
end

function M.edit(path, row)
  vim.cmd.edit({ path, magic = { file = false } })
  vim.api.nvim_win_set_cursor(0, { row or 1, 0 })
end

---Sets up, opens a file and waits for the index.
function M.begin(path, row)
  ctxmode.setup()
  M.edit(path, row)
  M.equal(
    require("ctxmode.server").request_sync(
      vim.fs.normalize(vim.fn.getcwd()),
      "context/status",
      { wait = true },
      30000
    ),
    nil
  )
end

function M.try(params)
  local outcome
  ctxmode.assemble(params, function(err, result)
    outcome = { err = err, result = result }
  end)
  return M.eventually(function()
    return outcome
  end)
end

---@return ctxmode.Answer
function M.assemble(params)
  local outcome = M.try(params)
  return assert(outcome.result, vim.inspect(outcome.err))
end

---Lets the events of the last step pass, and waits for the prefetched answer.
---@return ctxmode.Answer
function M.cached(params)
  M.assemble()
  return M.eventually(function()
    return ctxmode.cached(params)
  end)
end

function M.screen()
  return table.concat(vim.api.nvim_buf_get_lines(0, 0, -1, false), "\n")
end

---Answers `vim.ui.select` with the entry that holds some text.
function M.will_pick(part)
  ---@diagnostic disable-next-line: duplicate-set-field
  vim.ui.select = function(entries, options, chosen)
    chosen(assert(vim.iter(entries):find(function(entry)
      return options.format_item(entry):find(part, 1, true)
    end)))
  end
end

return M
