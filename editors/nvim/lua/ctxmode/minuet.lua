-- Provider options for minuet-ai.nvim. Its templates cannot wait, so they use prefetched answers.
local prefetch = require("ctxmode.prefetch")

local M = {}

-- Minuet shows the model the text around the cursor by itself.
local BESIDE_THE_CURSOR = { omit = { "cursor" } }

---@class ctxmode.Markers
---@field prefix string
---@field suffix string
---@field middle string
---@field lead string A pattern for what stands between the prefix's marker and its text.

---@type table<string, ctxmode.Markers>
local MARKERS = {
  ["fim-qwen"] = {
    prefix = "<|fim_prefix|>",
    suffix = "<|fim_suffix|>",
    middle = "<|fim_middle|>",
    lead = "",
  },
  ["fim-starcoder2"] = {
    prefix = "<fim_prefix>",
    suffix = "<fim_suffix>",
    middle = "<fim_middle>",
    lead = "[^\n]*\n?",
  },
}

---Keeps text that has not been through the server from spelling a model's special tokens.
---@param text string
---@return string
local function escaped(text)
  for _, token in ipairs({ "|[%w_]+|", "fim_%l+", "file_sep", "repo_name" }) do
    text = text:gsub("<(" .. token .. ">)", "<\\%1")
  end
  return text
end

---The server's prefix and suffix with the cursor's line as it is now. If the mode, the scope or an
---exclusion gave none, there are none: minuet's own have not been redacted.
---@param answer ctxmode.Answer?
---@param served { [1]: string?, [2]: string? }
---@param before string
---@param after string
---@return string prefix
---@return string suffix
local function up_to_date(answer, served, before, after)
  local function is_window(item)
    return item.source == "cursor"
  end
  if not (answer and vim.iter(answer.items):any(is_window)) then
    return "", ""
  end
  if (served[1]:match("[^\n]*$") .. served[2]:match("^[^\n]*")):find("[REDACTED]", 1, true) then
    return served[1], served[2]
  end
  local above, below = served[1]:match("^.*\n") or "", served[2]:match("\n.*") or ""
  return above .. escaped(before:match("^.*\n(.*)") or before),
    escaped(after:match("^[^\n]*")) .. below
end

---@param format string
local function whole_prompt(format)
  local markers, params = MARKERS[format], { format = format }
  local parts = ("^(.-%s%s)(.*)%s(.*)%s$"):format(
    markers.prefix,
    markers.lead,
    markers.suffix,
    markers.middle
  )
  prefetch.want(params)
  local function prompt(before, after)
    local answer = prefetch.cached(params)
    local head, prefix, suffix = (answer and answer.text or ""):match(parts)
    prefix, suffix = up_to_date(answer, { prefix, suffix }, before, after)
    return (head or markers.prefix) .. prefix .. markers.suffix .. suffix .. markers.middle
  end
  return { template = { prompt = prompt, suffix = false } }
end

local function infill()
  local params = { format = "infill" }
  prefetch.want(params)
  local function to_infill(request)
    local answer, body = prefetch.cached(params), request.body
    local served = answer and vim.json.decode(answer.text) or {}
    body.input_extra = served.input_extra
    body.input_prefix, body.input_suffix =
      up_to_date(answer, { served.input_prefix, served.input_suffix }, body.prompt, body.suffix)
    body.prompt, body.suffix = nil, nil
    return request
  end
  local function content(reply)
    return reply.content
  end
  local function as_it_is(before)
    return before
  end
  return {
    template = { prompt = as_it_is },
    transform = { to_infill },
    get_text_fn = { stream = content, no_stream = content },
  }
end

local function in_comments()
  prefetch.want(BESIDE_THE_CURSOR)
  local function prompt(before)
    local answer = prefetch.cached(BESIDE_THE_CURSOR)
    local open, close = vim.bo.commentstring:match("^(.-)%%s(.*)$")
    local lines = vim.tbl_map(function(line)
      return (open or "# ") .. escaped(line) .. (close or "") .. "\n"
    end, vim.split(answer and answer.text or "", "\n", { trimempty = true }))
    return table.concat(lines) .. before
  end
  return { template = { prompt = prompt } }
end

---Options for the providers `openai_fim_compatible` and `codestral`.
---@param format "fim-qwen"|"fim-starcoder2"|"infill"|"comments"
---@param options? table The provider's other options.
---@return table
function M.fim(format, options)
  local build = MARKERS[format] and whole_prompt
    or ({ infill = infill, comments = in_comments })[format]
  if not build then
    local known = "fim-qwen, fim-starcoder2, infill, comments"
    error(("ctxmode: `%s` is no format for minuet. Give one of: %s."):format(format, known), 0)
  end
  local ours = build(format)
  local merged = vim.tbl_deep_extend("force", ours, options or {})
  merged.transform = vim.list_extend(ours.transform or {}, options and options.transform or {})
  return merged
end

---Options for a provider that completes by chat. The context goes first, as it changes least.
---@param provider "openai"|"openai_compatible"|"claude"|"gemini"
---@param options? table The provider's other options.
---@return table
function M.chat(provider, options)
  prefetch.want(BESIDE_THE_CURSOR)
  local usual = require("minuet.config").provider_options[provider].chat_input.template
  local function context()
    local answer = prefetch.cached(BESIDE_THE_CURSOR)
    return answer
        and answer.text ~= ""
        and ("<repositoryContext>\n%s</repositoryContext>\n"):format(answer.text)
      or ""
  end
  local ours = { chat_input = { template = "{{{ctxmode}}}" .. usual, ctxmode = context } }
  return vim.tbl_deep_extend("force", ours, options or {})
end

return M
