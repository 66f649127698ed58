from tokeneconomizer.ledger.records import MODELS

CostState, Prompt, FaultRecord = MODELS["cost_state"], MODELS["prompt"], MODELS["fault"]
Session, Guard = MODELS["session"], MODELS["guard"]
