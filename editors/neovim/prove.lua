-- Runs the settings of docs/editors.md on a copy of examples/, and applies the quick fixes.

local root = vim.fs.normalize(vim.fn.fnamemodify(arg[0], ":p:h:h:h"))
local manual = table.concat(vim.fn.readfile(root .. "/docs/editors.md"), "\n")
assert(load(manual:match("```lua\n(.-)```")))()

local project = vim.fn.tempname()
vim.fn.mkdir(project .. "/.git", "p")
for _, name in ipairs({ "dataset.py", "train.py" }) do
  vim.uv.fs_copyfile(root .. "/examples/" .. name, project .. "/" .. name)
end
vim.cmd("filetype on")
vim.cmd.edit(project .. "/train.py")

local function finding(code)
  return vim.iter(vim.diagnostic.get(0)):find(function(found)
    return found.code == code
  end)
end

for _, code in ipairs({ "SPN301", "SPN201" }) do
  assert(vim.wait(60000, function()
    return finding(code) ~= nil
  end), code .. " is not shown")
  vim.api.nvim_win_set_cursor(0, { finding(code).lnum + 1, finding(code).col })
  vim.lsp.buf.code_action({
    apply = true,
    filter = function(action)
      return vim.startswith(action.title, "Fix " .. code)
    end,
  })
  assert(vim.wait(60000, function()
    return finding(code) == nil
  end), code .. " is still shown")
  io.write(code .. ": seen, fixed and gone\n")
end

vim.cmd("silent wall")
local check = vim.system({ "spawnsafe", "check", project }):wait()
io.write(check.stdout)
assert(check.code == 0)
