-- CodeCompanion loads this for `extensions = { ctxmode = {} }`.
return {
  setup = function()
    require("codecompanion.config").interactions.shared.editor_context.ctxmode = {
      path = "ctxmode.codecompanion",
      description = "Share the code that this message needs, chosen by ctxmode",
      opts = { contains_code = true, interactions = { "chat" } },
    }
  end,
}
