// In its copy of the mod, `te install` writes here the `python` and the `code` folder to run,
// and the `root` that holds the real hooks/.
export default {};
