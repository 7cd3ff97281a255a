"""COCO JSON: a ground truth, and a file of detections for each model."""
