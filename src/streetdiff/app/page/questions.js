// The questions, in the guide's words. `many` says that `cities` may hold several.

export const QUESTIONS = {
  compare: {
    title: "How different are these cities?",
    about: "Choose two or more. A classifier tries to tell their 1 km tiles apart.",
    command: "compare",
    many: true,
    action: "Compare them",
  },
  describe: {
    title: "What kind of streets does it have?",
    about:
      "The street patterns and indicators of one city or more, beside those of the world's cities.",
    command: "describe",
    many: true,
    action: "Describe the streets",
  },
  similar: {
    title: "Which cities are like mine?",
    about: "Every city of the atlas is ranked by its likeness to yours.",
    command: "similar",
    action: "Find similar cities",
    others: { title: "Only among these (optional)", label: "Add a candidate" },
  },
  districts: {
    title: "How do its districts differ?",
    about: "Each district is set against its city and the other districts.",
    command: "within",
    action: "Compare the districts",
  },
  equity: {
    title: "Do poorer districts have worse-connected streets?",
    about: "Give the districts, with a figure such as income. It is tested against their streets.",
    command: "within",
    action: "Test the districts",
  },
  resemble: {
    title: "Which parts look like elsewhere?",
    about: "A map of how much each part of one city looks like some other cities.",
    command: "resemble",
    action: "Map the likeness",
    others: { title: "Elsewhere", label: "Add a city to resemble" },
  },
  fit: {
    title: "Which plan connects better, and what would help?",
    about: "Choose the city. Then draw on its streets, or drop a drawing.",
    command: "fit",
    action: "Make the report",
  },
  change: {
    title: "What has changed?",
    about:
      "Give one city's streets at two times or more, the earliest first. Or choose a place and two days.",
    command: "change",
    many: true,
    action: "Map the change",
  },
};
