-- Answers for the cursor's line, fetched ahead for callers that cannot wait.
--
-- An answer stays while only that line changes, so that a model's prompt cache stays warm. It is
-- dropped as soon as anything else that it depends on changes.
local editor = require("ctxmode.editor")
local request = require("ctxmode.request")
local workspace = require("ctxmode.workspace")

local M = {}

local PAUSE_MILLISECONDS = 50
local RETRY_MILLISECONDS = 1000 -- while the index is being built
local MOST_WANTS = 4

---@class ctxmode.Slot
---@field buf integer
---@field row integer
---@field answer? ctxmode.Answer

---@class ctxmode.Want
---@field params ctxmode.Params
---@field slot? ctxmode.Slot

---@type ctxmode.Want[] The statusline's, and then the last few that callers asked for.
local wants = { { params = {} } }
local timer = assert(vim.uv.new_timer())
---@type table<integer, true>
local watched = {}

---@type table<string, { tokens: integer?, err: ctxmode.Error? }> By workspace, for the statusline.
M.latest = {}

---@param want ctxmode.Want
---@return ctxmode.Slot?
local function slot_at_cursor(want)
  local slot = want.slot
  if slot and slot.buf == vim.api.nvim_get_current_buf() and slot.row == vim.fn.line(".") then
    return slot
  end
end

---@param want ctxmode.Want
---@param slot ctxmode.Slot
local function fetch(want, slot)
  local root = editor.place().root
  -- A selection comes and goes within a line, so it has no place in what is kept for the line.
  request.assemble(vim.tbl_extend("keep", want.params, { selection = false }), function(err, answer)
    if want.slot ~= slot then
      return
    end
    slot.answer = answer
    if root and want == wants[1] then
      M.latest[root] = { tokens = answer and answer.tokens, err = err }
      vim.api.nvim_exec_autocmds("User", { pattern = "CtxmodeAnswer", data = { root = root } })
    end
    if answer and not answer.index.complete then
      vim.defer_fn(function()
        if slot_at_cursor(want) == slot then
          fetch(want, slot)
        elseif want.slot == slot then
          want.slot = nil
        end
      end, RETRY_MILLISECONDS)
    end
  end)
end

---@param buf integer
local function watch(buf)
  watched[buf] = watched[buf]
    or vim.api.nvim_buf_attach(buf, false, {
      on_lines = function(_, _, _, first, last, new_last)
        local is_one_line = last == first + 1 and new_last == last
        for _, want in ipairs(wants) do
          local slot = want.slot
          if slot and not (is_one_line and slot.buf == buf and slot.row == last) then
            want.slot = nil
            M.soon()
          end
        end
      end,
      on_reload = M.drop,
      on_detach = function()
        watched[buf] = nil
        M.drop()
      end,
    })
    or nil
end

---@param want ctxmode.Want
local function ensure(want)
  local buf = vim.api.nvim_get_current_buf()
  if not slot_at_cursor(want) and workspace.of_buffer(buf) then
    watch(buf)
    want.slot = { buf = buf, row = vim.fn.line(".") }
    fetch(want, want.slot)
  end
end

---From now on, these parameters are prefetched.
---@param params ctxmode.Params
---@return ctxmode.Want
function M.want(params)
  local want = vim.iter(wants):find(function(each)
    return vim.deep_equal(each.params, params)
  end)
  if not want then
    want = { params = vim.deepcopy(params) }
    table.insert(wants, 2, want)
    wants[MOST_WANTS + 2] = nil
  end
  return want
end

---@param params ctxmode.Params
---@return ctxmode.Answer?
function M.cached(params)
  local want = M.want(params)
  ensure(want)
  local slot = slot_at_cursor(want)
  return slot and slot.answer
end

---Fetches what is missing, once the cursor has come to rest.
function M.soon()
  local function ensure_all()
    for _, want in ipairs(wants) do
      ensure(want)
    end
  end
  timer:start(PAUSE_MILLISECONDS, 0, vim.schedule_wrap(ensure_all))
end

---Drops every answer, and those that are on their way.
function M.drop()
  for _, want in ipairs(wants) do
    want.slot = nil
  end
  M.soon()
end

---Drops them unless the user is typing, which itself brings new diagnostics and the like.
function M.drop_unless_typing()
  if not vim.fn.mode():find("^[iR]") then
    M.drop()
  end
end

return M
