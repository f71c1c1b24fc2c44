# Written by validation/report.py.
version: 1
validation:
  mean_error:
    derived: by leaving one family of networks out of the fit at a time
    value: 10.9
  covers:
    derived: each takes a twentieth of some measured network's time
    value:
      - convolution
      - convolution on arm
      - copy
      - depthwise
      - depthwise on arm
      - elementwise
      - fp32 on arm
      - fully connected
      - grouped convolution
      - grouped convolution on arm
      - int16
      - int8
      - pool
      - recurrent on arm
      - reduction
      - resize
      - table
      - transposed convolution on arm
      - w8a16
  looseness:
    derived: from the slopes of the fit
    value:
      - call = 0.179
      - convolution = 0.044
      - convolution on arm = 0.039
      - copy = 0.069
      - copy on arm = 0.441
      - depthwise = 0.108
      - depthwise on arm = 0.242
      - elementwise = 0.112
      - elementwise on arm = 0.404
      - fully connected = 0.059
      - fully connected on arm = 0.723
      - gather on arm = 0.659
      - grouped convolution = 0.157
      - grouped convolution on arm = 0.164
      - matrix product on arm = 0.143
      - normalization = 0.197
      - pool = 0.114
      - recurrent on arm = 0.178
      - reduction = 0.067
      - resize = 0.117
      - table = 0.237
      - transposed convolution on arm = 0.149
  networks:
    derived: by simulating the measured networks
    value:
      - deeplabv3_mlperf_512 = resize 23 0 13; convolution 22 8 11; depthwise 22 3 9; depthwise 21 3 7; resize 22 0 6; reduction 18 5 5; depthwise 19 3 5; convolution 20 7 4; depthwise 20 3 4; convolution 21 5 4; convolution 19 7 3; convolution 23 4 3; convolution 19 8 3; convolution 18 10 3; convolution 20 5 2
      - deeplabv3lite_ade_512_outby4 = resize 22 0 10; depthwise 21 3 9; depthwise 22 3 7; depthwise 19 3 6; convolution 18 10 5; depthwise 20 3 5; convolution 19 8 5; convolution 19 7 5; convolution 21 5 4; convolution 23 4 4; convolution 20 7 4; convolution 20 5 3; convolution 18 8 3; convolution 17 10 3; convolution 17 9 2
      - deeplabv3lite_ade_512_outby4 = convolution on arm 20 7 10; convolution on arm 21 5 9; convolution on arm 18 10 9; depthwise on arm 20 3 8; convolution on arm 23 4 7; depthwise on arm 19 3 7; convolution on arm 19 7 6; convolution on arm 20 5 6; convolution on arm 18 8 6; depthwise on arm 21 3 6; convolution on arm 17 10 5; depthwise on arm 22 3 5; convolution on arm 17 9 4; convolution on arm 19 6 3; convolution on arm 19 8 3; depthwise on arm 18 3 2
      - fastbev_r18_6x704x256 = convolution 23 11 32; copy 25 0 15; convolution 21 11 9; convolution 19 12 6; copy 24 2 5; convolution 22 11 4; convolution 22 9 4; convolution 23 8 3; resize 22 0 3; convolution 20 11 3; convolution 21 10 2; elementwise 23 0 2
      - fpnlite_regnet_800mf_coco_512 = resize 22 0 16; convolution 22 7 12; grouped convolution 17 7 7; convolution 18 8 7; elementwise 22 0 6; convolution 20 7 6; grouped convolution 18 7 5; convolution 17 9 4; convolution 19 7 4; reduction 18 4 4; convolution 22 8 4; convolution 22 5 3; elementwise 18 0 2
      - gtcrn_611_frames = recurrent on arm 17 0 68; transposed convolution on arm 18 3 3; matrix product on arm 18 4 3; elementwise on arm 18 0 2; copy on arm 18 0 2; transposed convolution on arm 18 5 2; convolution on arm 18 5 2
      - inception_v3 = pool 18 0 30; convolution 16 10 14; convolution 15 10 12; pool 17 0 4; convolution 20 8 3; convolution 20 9 3; convolution 16 8 3; pool 18 2 3; convolution 17 11 3; convolution 15 12 3; pool 16 0 3; convolution 17 9 2
      - mobilenet_v1 = convolution 17 9 18; depthwise 17 3 10; convolution 16 10 6; fully connected 10 10 6; depthwise 19 3 6; depthwise 18 3 5; convolution 20 5 4; convolution 18 8 3; convolution 16 9 3; convolution 19 7 3; depthwise 16 3 3; convolution 17 8 2; convolution 19 6 2
      - mobilenet_v1 = convolution on arm 17 9 42; convolution on arm 19 7 9; convolution on arm 18 8 9; convolution on arm 16 10 8; convolution on arm 20 5 6; convolution on arm 19 6 5; convolution on arm 18 7 5; convolution on arm 17 8 4; convolution on arm 16 9 4; convolution on arm 19 5 3
      - mobilenet_v2 = depthwise 16 3 9; depthwise 17 3 7; convolution 16 7 6; fully connected 10 10 5; convolution 14 9 5; depthwise 19 3 5; convolution 19 5 4; depthwise 18 3 3; convolution 20 4 3; convolution 16 6 3; convolution 17 7 3; convolution 17 5 2; convolution 13 10 2; elementwise 14 0 2; depthwise 15 3 2; convolution 16 8 2
      - mobilenet_v3_large_gluon = elementwise 17 0 6; elementwise 16 0 4; elementwise 15 0 4; table 17 0 3; fully connected 10 10 3
      - mobilenet_v3_small_lite = fully connected 10 10 7; depthwise 15 5 6; depthwise 16 3 5; convolution 16 5 5; convolution 15 7 4; fully connected 10 9 4; depthwise 16 5 3; convolution 13 7 3; depthwise 14 5 3; convolution 12 9 3; convolution 14 6 2; convolution 13 8 2; elementwise 13 0 2; copy 19 0 2
      - pelee_1024x512 = convolution 19 7 13; convolution 15 9 8; pool 20 2 8; convolution 17 8 7; convolution 22 7 5; convolution 17 9 4; convolution 18 8 4; convolution 21 5 3; convolution 20 9 2; convolution 22 5 2; pool 19 2 2; convolution 19 6 2; convolution 21 8 2; convolution 18 9 2
      - regnet_x_1_6gf = convolution 16 9 18; grouped convolution 16 8 17; convolution 15 10 7; grouped convolution 15 8 5; elementwise 16 0 5; convolution 17 7 4; convolution 18 6 4; grouped convolution 17 8 4; convolution 18 8 3; fully connected 10 10 2; elementwise 17 0 2
      - regnet_x_200mf = convolution 14 6 20; convolution 14 9 14; convolution 15 6 8; grouped convolution 14 6 6; convolution 15 7 6; elementwise 14 0 2; grouped convolution 15 6 2
      - regnet_x_200mf = convolution on arm 14 9 25; grouped convolution on arm 14 6 14; convolution on arm 15 7 11; convolution on arm 19 5 10; grouped convolution on arm 15 6 9; convolution on arm 18 5 7; convolution on arm 17 5 4; convolution on arm 16 7 4; convolution on arm 16 5 4; convolution on arm 17 6 4; grouped convolution on arm 16 6 4; convolution on arm 15 6 2
      - regnet_x_400mf = convolution 14 9 21; grouped convolution 14 7 18; convolution 15 7 10; convolution 14 7 7; grouped convolution 15 7 6; elementwise 14 0 4; elementwise 15 0 3; convolution 16 7 2; convolution 19 5 2
      - resnet18 = convolution 15 12 24; convolution 16 11 9; convolution 18 9 8; convolution 17 10 7; pool 18 2 5; convolution 15 11 4; convolution 20 7 3; elementwise 18 0 2
      - resnet18_backbone_1600x320 = convolution on arm 21 9 26; convolution on arm 20 10 19; convolution on arm 19 11 18; convolution on arm 18 12 18; convolution on arm 23 7 8; convolution on arm 20 9 3; convolution on arm 19 10 3; convolution on arm 18 11 3
      - ssd_mobilenet_v1_300 = convolution 17 9 21; depthwise 17 3 9; depthwise 19 3 6; depthwise 18 3 5; convolution 20 5 5; convolution 17 10 4; convolution 19 7 3; convolution 14 11 3; convolution 18 8 3; convolution 16 10 3; convolution 19 6 2; depthwise 16 3 2
      - ssd_mobilenet_v2_300 = convolution 20 9 24; convolution 17 12 7; depthwise 17 3 4; convolution 14 12 4; depthwise 18 3 4; depthwise 19 3 3; convolution 17 7 3; convolution 21 4 2
      - ssdlite_mobiledet_edgetpu_320 = convolution 18 8 6; convolution 17 7 6; convolution 20 7 6; convolution 15 10 5; convolution 18 7 4; depthwise 18 3 4; convolution 17 9 4; depthwise 18 5 3; convolution 16 7 3; convolution 19 7 3; depthwise 17 3 3; convolution 15 9 2; convolution 14 10 2
      - ssdlite_mobilenet_v2_512 = depthwise 21 3 12; depthwise 19 3 6; convolution 19 7 6; convolution 21 5 5; convolution 23 4 5; convolution 20 5 4; depthwise 18 3 2; depthwise 20 3 2; convolution 18 7 2
      - ssdlite_mobilenet_v2_512 = convolution on arm 21 5 15; convolution on arm 23 4 12; convolution on arm 19 7 10; depthwise on arm 19 3 10; depthwise on arm 21 3 10; convolution on arm 20 5 8; convolution on arm 18 7 5; convolution on arm 19 6 5; depthwise on arm 20 3 5; convolution on arm 17 9 4; depthwise on arm 18 3 3; convolution on arm 17 8 3; convolution on arm 16 9 2
      - ssdlite_mobilenet_v2_fpn_512 = depthwise 21 3 8; depthwise 19 3 5; convolution 19 7 5; depthwise 20 3 5; convolution 20 8 4; convolution 21 5 4; depthwise 18 3 4; convolution 20 5 4; resize 20 0 3; convolution 23 4 3; copy 21 0 2
      - ssdlite_regnet_1_6gf_fpn_768 = convolution 21 8 18; convolution 20 9 16; convolution 20 8 9; elementwise 21 0 5; convolution 21 7 5; convolution 19 10 4; elementwise 20 0 4; convolution 23 5 3; convolution 21 6 3; convolution 23 6 2; resize 21 0 2
      - ssdlite_regnet_200mf_fpn_320 = grouped convolution 15 6 17; convolution 15 9 7; grouped convolution 16 6 5; grouped convolution 13 6 4; grouped convolution 17 6 4; convolution 16 7 3; grouped convolution 9 6 2; grouped convolution 10 6 2; elementwise 15 0 2
      - yamnet = convolution 14 9 12; depthwise 14 3 8; convolution 13 10 7; fully connected 9 10 4; convolution 13 9 4; depthwise 13 3 3; depthwise 16 3 3; depthwise 15 3 3
      - yolo26n_8_classes_640 = table 19 0 9; table 17 0 8; table 21 0 8; table 18 0 6; table 20 0 6; table 16 0 4; elementwise 17 0 4; elementwise 16 0 3; elementwise 19 0 3; elementwise 18 0 3; normalization 18 0 2
      - yolov4_csp_lite_640 = convolution 18 12 15; convolution 19 11 11; convolution 20 10 7; convolution 22 9 7; convolution 20 11 6; convolution 23 8 5; convolution 21 10 4; convolution 19 12 4; elementwise 23 0 3; convolution 18 10 3; convolution 24 5 2; convolution 21 8 2
      - yolov4_csp_lite_640 = convolution on arm 19 11 18; convolution on arm 20 10 15; convolution on arm 18 12 12; convolution on arm 23 8 7; convolution on arm 21 10 6; convolution on arm 20 11 6; convolution on arm 19 12 6; convolution on arm 21 9 3; convolution on arm 22 9 3; convolution on arm 19 8 3; convolution on arm 19 9 3; convolution on arm 20 7 3; convolution on arm 18 10 2
      - yolov5l6_lite_640 = convolution 20 9 20; convolution 19 11 18; convolution 20 10 9; convolution 21 9 9; convolution 20 11 4; convolution 16 12 3; convolution 21 10 3; convolution 19 9 2; convolution 19 8 2
      - yolov5s6_lite_640 = convolution 18 10 6; convolution 18 9 5; convolution 17 11 5; convolution 19 8 4; convolution 19 9 4; copy 22 0 3; convolution 19 10 3; convolution 22 7 3; convolution 21 8 2; convolution 18 8 2; convolution 16 9 2
      - yolov5s_lite_640 = convolution 18 10 7; convolution 21 8 7; copy 22 0 6; convolution 22 6 5; convolution 17 11 4; convolution 19 8 3; convolution 18 11 3; pool 17 0 3; convolution 19 9 2; convolution 19 10 2; convolution 17 9 2; convolution 20 6 2; convolution 21 7 2; convolution 18 9 2
      - yolov5s_lite_640 = convolution on arm 18 10 18; convolution on arm 19 9 8; convolution on arm 17 11 8; convolution on arm 19 8 8; convolution on arm 21 8 6; convolution on arm 20 9 5; convolution on arm 19 10 5; convolution on arm 18 11 5; convolution on arm 18 9 5; convolution on arm 22 6 4; convolution on arm 17 9 4; convolution on arm 18 8 3; convolution on arm 20 8 3; convolution on arm 20 7 3; convolution on arm 21 7 3
      - yolov7_large_lite_640 = convolution 23 8 11; convolution 21 9 7; convolution 19 11 7; convolution 20 10 6; convolution 24 5 5; convolution 21 10 5; convolution 18 10 5; convolution 18 12 4; convolution 19 12 4; convolution 22 9 4; convolution 19 10 4; convolution 23 9 3; convolution 19 9 3; convolution 20 9 3; convolution 21 8 2; convolution 17 11 2; convolution 20 11 2
      - yolov7_large_lite_640 = convolution on arm 20 10 10; convolution on arm 21 9 9; convolution on arm 19 11 9; convolution on arm 23 9 7; convolution on arm 23 8 7; convolution on arm 22 9 7; convolution on arm 21 10 7; convolution on arm 18 10 5; convolution on arm 18 12 5; convolution on arm 19 9 5; convolution on arm 19 10 4; convolution on arm 17 11 3; convolution on arm 20 11 3; convolution on arm 19 12 3; convolution on arm 18 11 3; convolution on arm 20 8 2
      - yolox_m_lite = convolution 20 9 15; convolution 18 11 15; convolution 20 11 12; convolution 19 10 7; convolution 21 9 7; convolution 22 7 4; convolution 19 9 3; convolution 19 11 2; convolution 18 10 2; pool 17 0 2
      - yolox_nano_lite = convolution 15 9 7; convolution 17 9 6; convolution 19 7 5; convolution 16 8 3; convolution 16 7 3; pool 14 0 3; convolution 14 8 2; convolution 15 7 2; convolution 14 10 2; convolution 15 8 2
      - yolox_nano_lite = convolution on arm 17 9 23; convolution on arm 15 9 15; convolution on arm 19 7 7; convolution on arm 16 8 7; convolution on arm 16 7 4; convolution on arm 14 10 4; convolution on arm 18 7 4; convolution on arm 17 6 3; convolution on arm 17 8 3; convolution on arm 16 9 3; convolution on arm 15 8 3; convolution on arm 15 10 3; convolution on arm 19 5 3; convolution on arm 15 7 2; convolution on arm 17 7 2; convolution on arm 14 8 2
      - yolox_s_lite = convolution 20 10 13; convolution 18 10 11; convolution 22 7 5; convolution 21 8 4; convolution 19 9 4; convolution 17 11 3; convolution 19 8 3; convolution 19 10 3; pool 17 0 3; convolution 18 9 2; convolution 20 8 2; convolution 17 9 2; convolution 18 8 2; convolution 18 11 2
      - yolox_s_lite = convolution on arm 20 10 26; convolution on arm 18 10 17; convolution on arm 19 9 7; convolution on arm 17 11 5; convolution on arm 19 8 4; convolution on arm 22 7 4; convolution on arm 21 8 4; convolution on arm 20 9 3; convolution on arm 19 10 3; convolution on arm 18 11 3; convolution on arm 20 7 3; convolution on arm 18 9 3; convolution on arm 18 8 2; convolution on arm 17 9 2
      - yolox_s_lite_face_640 = convolution 20 10 12; convolution 18 10 11; convolution 22 7 5; convolution 17 11 4; convolution 18 11 4; convolution 19 9 3; pool 17 0 3; convolution 19 8 3; convolution 19 10 3; convolution 18 9 2; convolution 18 8 2; convolution 21 8 2; convolution 17 9 2
      - yolox_s_lite_face_640 = convolution on arm 20 10 26; convolution on arm 18 10 18; convolution on arm 19 9 7; convolution on arm 17 11 5; convolution on arm 19 8 4; convolution on arm 22 7 4; convolution on arm 21 8 4; convolution on arm 20 9 3; convolution on arm 19 10 3; convolution on arm 18 11 3; convolution on arm 20 7 3; convolution on arm 18 9 3; convolution on arm 18 8 2; convolution on arm 17 9 2; convolution on arm 20 8 2
