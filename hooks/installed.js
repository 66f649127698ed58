// In its copy of the mod, `te install` writes here the `python` and the `code` folder to run.
export default {};
